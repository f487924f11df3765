"""Graphs side by side with their controls."""
