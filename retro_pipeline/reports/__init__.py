"""What people read: the dashboard, the page, the periodic note, audits and exports."""
