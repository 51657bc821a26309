"""On the books: how many of the rooms now booked will fall through, and how many to resell."""
