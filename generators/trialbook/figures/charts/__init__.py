"""From a figure's snapshot to a drawing. Nothing here reads evidence."""
