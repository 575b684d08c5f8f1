"""What can be done to an index once it is made. `PriceIndex` offers each step as a method."""
