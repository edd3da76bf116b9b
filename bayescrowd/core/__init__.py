"""What every layer shares: coded labels, side data, beliefs, and what a kind of label must do."""
