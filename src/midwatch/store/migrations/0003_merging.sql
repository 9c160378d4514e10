-- What `merge` and `pr` remember.

ALTER TABLE goals ADD COLUMN merged_head TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN merged_into TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN merge_passed TEXT NOT NULL DEFAULT '';
ALTER TABLE goals ADD COLUMN pull_request TEXT NOT NULL DEFAULT '';
ALTER TABLE candidates ADD COLUMN flags_approved INTEGER NOT NULL DEFAULT 0;
