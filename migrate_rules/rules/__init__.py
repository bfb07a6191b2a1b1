"""The built-in rules, each in the file that has its name. A leading underscore marks code that rules share."""
