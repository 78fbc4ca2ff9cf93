"""What agents should know: memory, guidance and skills. None of it authorises anything."""
