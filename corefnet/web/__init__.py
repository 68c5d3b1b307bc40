"""What the annotation page and the service share as web servers."""
