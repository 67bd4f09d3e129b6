"""Raw parallel text: reading, splitting and cleaning."""
