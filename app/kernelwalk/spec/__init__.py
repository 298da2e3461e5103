"""What people write, checked and turned into one explicit layer."""
