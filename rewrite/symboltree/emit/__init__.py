"""Turns an edited model into changes of LibCST nodes, which LibCST prints."""
