"""What all studies share: the engine, its folder and journal, axes, and measured rates."""
