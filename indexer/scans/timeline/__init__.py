"""What is played when: the recordings, then the versions in the time that they leave."""
