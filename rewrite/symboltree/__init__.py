"""The SymbolTree. Import its public names from `msrewrite.rewrite`; the modules here are private."""
