"""Assets, checks, jobs, schedules and sensors. They are thin: the work is in the stage packages."""
