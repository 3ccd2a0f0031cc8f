"""The parts of `toolchain_of`: where tools are installed, which versions a project pins, and the user's settings."""
