"""What each command does: the only place that joins studies to reports."""
