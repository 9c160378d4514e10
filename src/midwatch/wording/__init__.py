"""The sentence for each record that views, briefs, the event log and JSON fields all quote."""
