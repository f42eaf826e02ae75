"""What the records of the hosts are made of."""
