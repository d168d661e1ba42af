"""What all studies write with: tables and plots."""
