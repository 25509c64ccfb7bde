"""From the columns of a table to labels and features: choosing, matching and encoding them."""
