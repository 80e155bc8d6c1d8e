.open :memory:
CREATE TABLE item(id INTEGER PRIMARY KEY, kind INTEGER, price INTEGER, name TEXT);
WITH RECURSIVE n(i, x) AS (
	SELECT 1, 12345 UNION ALL SELECT i + 1, (x * 1103515245 + 12345) % 2147483648 FROM n WHERE i < 20000
)
INSERT INTO item SELECT i, x / 7 % 200, x / 11 % 10000, 'item ' || (x / 13) FROM n;
CREATE INDEX by_kind ON item(kind, price);
CREATE INDEX by_name ON item(name);
SELECT kind, count(*), sum(price), max(name) FROM item GROUP BY kind ORDER BY 3 DESC LIMIT 5;
SELECT count(*) FROM item a JOIN item b ON b.id = a.price WHERE a.name < b.name;
SELECT count(*) FROM item WHERE name LIKE '%42%';
UPDATE item SET price = price + 1 WHERE id % 3 = 0;
DELETE FROM item WHERE id % 5 = 0;
SELECT sum(length(name)) FROM (SELECT name FROM item ORDER BY price, name);
