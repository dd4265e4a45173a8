"""Cutting a filing into its Items, or a prospectus into its main sections."""
