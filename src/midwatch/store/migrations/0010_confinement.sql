-- What each turn ran inside. Earlier turns have no record of it.
ALTER TABLE turns ADD COLUMN confinement TEXT;
