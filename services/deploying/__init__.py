"""Writing the policy to a file in any format, and logging that."""
