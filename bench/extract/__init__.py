"""From footage to player crops and poses."""
