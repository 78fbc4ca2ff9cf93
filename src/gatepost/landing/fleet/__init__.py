"""Many machines on one queue. Steps, fencing and integration stay where they are; this is only who runs them."""
