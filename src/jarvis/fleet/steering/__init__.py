"""The actions by which the user, chiefs and workers add tickets, steer them and answer each other."""
