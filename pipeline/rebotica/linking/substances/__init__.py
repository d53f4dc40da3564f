"""The shipped linker of substances, which asks for evidence before it gives a code."""
