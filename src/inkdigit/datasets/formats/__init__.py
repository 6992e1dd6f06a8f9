"""One file for each form in which people keep labelled images. Each gives `Parts`."""
