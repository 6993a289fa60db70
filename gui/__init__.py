"""The window. It presents finished values and computes nothing."""
