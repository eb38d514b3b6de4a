"""Networks that read joints: (batch, channels, time, joints)."""
