-- For queries of every tick, which would otherwise read all of a goal's turns or reviews.
CREATE INDEX unsettled_turns ON turns (goal, phase) WHERE phase != 'settled';
CREATE INDEX duties_by_state ON tasks (goal, state, number) WHERE number < 0;
