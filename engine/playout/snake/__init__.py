"""Snake: its rules, a scripted player, and networks that NEAT evolves to play it."""
