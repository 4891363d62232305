"""Case files and native calls in, validated cases out."""
