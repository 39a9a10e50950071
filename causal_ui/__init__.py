"""What the dashboard's pages share: state, controls, charts and text escaping."""
