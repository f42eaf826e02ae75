"""`loop demo`: a real bug and the real engine, with a script in the agent's place."""
