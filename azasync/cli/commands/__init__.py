"""The flags and help of each command. They import the code that does the work only when they run."""
