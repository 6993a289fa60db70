"""The ways to build a rule set from a teacher."""
