"""What the page does to files: a plan is made, shown, confirmed and carried out."""
