"""Snake written the slow, obvious way, to check the kernels against."""

from collections import deque

HEADINGS = [(0, -1), (1, 0), (0, 1), (-1, 0)]


def splitmix(seed, number):
    word = (seed + number * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def beside(cell, heading):
    return cell[0] + HEADINGS[heading % 4][0], cell[1] + HEADINGS[heading % 4][1]


class Snake:
    def __init__(self, width, height, seed):
        self.seed, self.cells = seed, [(x, y) for y in range(height) for x in range(width)]
        self.body = [self.draw(1, self.cells)]
        self.heading = self.draw(2, [way for way in range(4) if beside(self.body[0], way) in self.cells])
        self.score = self.moves = self.hunger = 0
        self.fruit, self.ending = self.draw(3, self.free()), "playing"

    def draw(self, number, choices):
        return choices[(splitmix(self.seed, number) >> 32) * len(choices) >> 32]

    def free(self):
        body = set(self.body)
        return [cell for cell in self.cells if cell not in body]

    def body_after(self, turn):
        """None if the turn kills."""
        head = beside(self.body[0], self.heading + turn - 1)
        rest = self.body if head == self.fruit else self.body[:-1]
        return [head, *rest] if head in self.cells and head not in rest else None

    def move(self, turn):
        body = self.body_after(turn)
        self.moves += 1
        if body is None:
            self.ending = "died"
            return
        self.body, self.heading, self.hunger = body, self.heading + turn - 1, self.hunger + 1
        if body[0] == self.fruit:
            self.score, self.hunger = self.score + 1, 0
            self.fruit = self.draw(3 + self.score, self.free()) if self.free() else None
            self.ending = "playing" if self.fruit else "won"
        elif self.hunger == 3 * len(self.cells):
            self.ending = "stalled"

    def picture(self):
        return self.body, self.fruit, self.score, self.moves, self.ending

    def readings(self):
        free, tail = set(self.free()), self.body[-1]
        bodies = [self.body_after(turn) for turn in range(3)]
        floods = [distances(body[0], free | {tail, body[-1]}) if body else {} for body in bodies]
        nearest = min((flood[self.fruit] for flood in floods if self.fruit in flood), default=-1)
        readings = []
        for turn, (body, flood) in enumerate(zip(bodies, floods, strict=True)):
            if body is None:
                readings += [0] * 6
                continue
            blocked = sum(beside(body[0], self.heading + turn - 1 + side) not in free for side in (-1, 0, 1))
            way, room = flood.get(tail, 0) / (len(free) + 2), len(flood) / (len(free) + 2)
            readings += [1, int(flood.get(self.fruit) == nearest), int(tail in flood), way, room, blocked / 3]
        return readings


def distances(start, open_cells):
    found, waiting = {start: 0}, deque([start])
    while waiting:
        cell = waiting.popleft()
        for neighbour in (beside(cell, heading) for heading in range(4)):
            if neighbour in open_cells and neighbour not in found:
                found[neighbour] = found[cell] + 1
                waiting.append(neighbour)
    return found
