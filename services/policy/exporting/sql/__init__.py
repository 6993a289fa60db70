"""The policy as SQL, and the proof that it decides as RuleGrove does."""
