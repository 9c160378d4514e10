-- A task may have its own mode of the guard. Goals that exist keep the default that they began with.
ALTER TABLE tasks ADD COLUMN guard TEXT;
UPDATE goals SET flags = json_set(flags, '$.default_guard', 'hold');
