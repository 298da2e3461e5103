"""Every route as a plain function from fields to a reply. It knows no transport."""
