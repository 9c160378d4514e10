-- The node of a fleet on which each ran or is held. Empty is the controller's own machine.
ALTER TABLE turns ADD COLUMN node TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN node TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN node TEXT NOT NULL DEFAULT '';
