"""What a tree is made of: graphs of methods, layers, and the source and the live objects behind them."""
