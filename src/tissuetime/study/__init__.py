"""What the files mean, and the study that they hold: its layout, scale, genes and design."""
