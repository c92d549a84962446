//! The built-in named patterns.
//!
//! A pattern that belongs to one side is defined for White inside `flipcolor`, so that it matches either side, `white
//! NAME` and `black NAME` select one, and statistics use the perspective of that side. Cheap conditions come first.

/// A built-in query with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedPattern {
    /// The identifier of the pattern in a query.
    pub name: &'static str,
    /// The heading under which the pattern is listed.
    pub group: &'static str,
    /// A one-line description. Squares are given for White.
    pub description: &'static str,
    /// The query text that the name expands to.
    pub definition: &'static str,
}

/// Returns the named patterns, ordered by group.
pub fn get_named_patterns() -> &'static [NamedPattern] {
    PATTERNS
}

pub(crate) fn find_pattern(name: &str) -> Option<&'static NamedPattern> {
    PATTERNS.iter().find(|pattern| pattern.name == name)
}

macro_rules! define_patterns {
    ($($group:ident { $($name:ident: $description:literal $definition:literal,)* })*) => {
        const PATTERNS: &[NamedPattern] = &[$($(
            NamedPattern {
                name: stringify!($name),
                group: stringify!($group),
                description: $description,
                definition: $definition,
            },
        )*)*];
    };
}

define_patterns! {
    structures {
        isolated_queen_pawn:
            "A lone pawn on d4 has stood on a half-open file for two moves. Each side has a rook and more."
            "let lone = P on d4 and count(P on c-e1-8) = 1 and not p on d1-8; \
             flipcolor(lone and before(before(before(before(lone)))) and not p on c-e2-5 and count(P) >= 4 \
             and R and r and [QBN] and [qbn])",
        hanging_pawns:
            "Lone pawns on c4 and d4 have stood on half-open files for two moves. Each side has a rook and more."
            "let pair = P on c4 and P on d4 and count(P on b-e1-8) = 2 and not p on c-d1-8; \
             flipcolor(pair and before(before(before(before(pair)))) and not p on b-e2-5 \
             and R and r and [QBN] and [qbn])",
        carlsbad: "Pawns on d4 and e3 against c6 and d5, after the Exchange Queen's Gambit."
            "flipcolor(board \"8/8/2p5/3p4/3P4/4P3/8/8\" and not P on c1-8 and not p on e1-8)",
        minority_attack: "The b-pawn advances to b5 against c6 and d5, on a wing where its side has fewer pawns."
            "flipcolor(board \"8/8/2p5/3p4/1P1P4/8/8/8\" and after(P on b5 and not P on b4) and not P on c1-8 \
             and not p on e1-8 and p on b1-8 and (p on a1-8 or not P on a1-8) and [QR])",
        maroczy_bind: "Pawns on c4 and e4 hold d5, the d-pawn having been traded for the c-pawn."
            "flipcolor(P on c4 and P on e4 and p on d6-7 and p on e6-7 and not P on [d1-8, c5-7] \
             and not p on [c1-8, d2-5])",
        hedgehog: "Pawns on the a, b, d and e files wait on the third rank, facing a pawn on c5."
            "flipcolor(board \"8/8/8/2p5/8/PP1PP3/8/8\" and not P on c1-8 and not p on d1-8)",
        stonewall: "Pawns on c3, d4, e3 and f4, with no enemy pawn on e5."
            "flipcolor(board \"8/8/8/8/3P1P2/2P1P3/8/8\" and not p on e5)",
    }
    pieces {
        outpost: "A knight in the opponent's centre, guarded by a pawn, that no pawn can drive off."
            "flipcolor(mirror(not p on [b6-7, d6-7] and N on c5-6 attacked_by P or not p on [c6-7, e6-7] \
             and N on d5-6 attacked_by P))",
        bishop_pair: "Both bishops against one or none, and not just until a recapture."
            "flipcolor(count(B) = 2 and count(b) < 2 and before(count(b) < 2) and B on light and B on dark)",
        opposite_bishops: "One bishop each, on squares of different colours, and not just until a recapture."
            "count(B) = 1 and count(b) = 1 and before(count([Bb]) = 2) and mirror(B on light and b on dark)",
        fianchetto: "A bishop on g2 or b2, behind its pawn."
            "flipcolor(mirror(B on g2 and P on g3 and P on [f2, h2]))",
        rook_on_seventh: "A rook stays on the seventh rank, with the king behind it or pawns on it."
            "flipcolor(R on a-h7 and before(R on a-h7) and (k on a-h8 or p on a-h7))",
        opposite_castling: "A game in which the kings castle on different wings."
            "mirror(ever(white plays O-O) and ever(black plays O-O-O))",
    }
    tactics {
        greek_gift: "A bishop is given up on h7, and the knight follows with check."
            "flipcolor(white plays Bxh7+ next black plays Kxh7 next white plays Ng5+)",
        fork: "A piece moves safely to attack two pieces that are worth more or hang, and one of them is won."
            "let targets = ([kqrbn] attacked_by moved) on [worth_more(moved), hanging except (black attacks moved)]; \
             let wins = move captures [qrbn] and (not after(move to moved) or move captures worth_more(from_square)); \
             flipcolor(move from [QRBNP] and after(after(wins) and count(targets) >= 2 and not moved on en_prise \
             and (after(to_square) on targets or move from targets to after(to_square))))",
        pin: "After a move, a piece that is pinned to its king cannot escape or cannot capture, and that is exploited."
            "let trade = after(move to moved) and move captures (black except worth_less(from_square)); \
             let forcing = gives_check or move captures [qrbn]; \
             flipcolor(white_to_move and (forcing or after(after(forcing))) and not trade \
             and after(any(x in black on pinned, any(y in ray([QRB], x, k), \
             x on [worth_more(y), hanging except (x attacks y)] \
             or (white except y attacked_by x) on [worth_more(x), hanging]))))",
        skewer: "An attack drives a piece aside, and the lesser piece behind it is won."
            "flipcolor(move from [QRB] and after(move from [k, en_prise] and after(move from before(moved) \
             captures (en_prise on worth_less(moved)) and not move to moved and not gives_mate \
             and before(from_square) on between(from_square, to_square))))",
        discovered_attack: "A move uncovers a check, or an attack on a piece that is then won."
            "let wins = move from [QRB] captures [qrbn] and not move to moved and not move from before(moved) \
             and (not after(move to moved) or move captures worth_more(from_square)); \
             flipcolor(white_to_move and not castle and (gives_check and after(not moved attacks k) \
             or after(after(wins and before(before(from_square)) on between(from_square, to_square)))))",
        deflection: "A check or an offer forces a defender away, and what it guarded is taken or a pawn promotes."
            "let guarded = before(a-h1-8 attacked_by from_square); \
             flipcolor(white_to_move and (gives_check or after(move to moved)) \
             and not move captures (black except worth_less(from_square)) \
             and after(after((move captures [qrbn] or capture and gives_check or promotion) \
             and not move captures worth_more(from_square) and not move to moved and not move to before(moved) \
             and (move to guarded or promotion and move from guarded) and not to_square attacked_by moved)))",
        attraction: "A capture draws the king into a check that gains something, or a queen or rook to where it is won."
            "let offer = not move captures (black except worth_less(from_square)); \
             let gains = capture or promotion or gives_mate \
             or after(moved attacks [qrbn] or after(capture or gives_mate)); \
             let wins = not after(move to moved) or move captures worth_more(from_square); \
             flipcolor(white_to_move and (after(move from k to moved and after(gives_check and after(moved attacks k) \
             and (before(before(offer)) or gains))) or after(move from [qr] to moved \
             and after(after(moved attacks before(moved) \
             and after(capture and move to before(before(moved)) and wins))))))",
        trapped_piece: "A move attacks a piece that has no safe square, and it is won."
            "let wins = move captures [qrbn] and (not after(move to moved) or move captures worth_more(from_square)); \
             flipcolor(white_to_move and not gives_check and after(after(wins) \
             and any(x in [qrbn] on [from_square, after(to_square)] attacked_by moved, \
             (x on after(to_square) except to_square or move from x to after(to_square)) and x on en_prise \
             and not x on pinned and not white attacked_by x except worth_less(x) \
             and not [white, empty] attacked_by x except (a-h1-8 attacked_by white on worth_less(x) through x) \
             except (a-h1-8 attacked_by white through x except (a-h1-8 attacked_by (black except x) through x)))))",
        x_ray: "A piece is taken on a square that its side guards through the capturer, and recaptures."
            "flipcolor(white_to_move and after(move from [qrb] to moved and capture \
             and after(move from [QRB] to moved and capture \
             and before(from_square) on between(from_square, to_square))))",
        interference: "A piece of either side comes between a piece and its defender, and the piece is won."
            "let target = after(after(to_square)); \
             flipcolor(white_to_move and after(after(capture and not move to moved and move captures hanging)) \
             and (gives_check or after(after(gives_check or move captures [qrbn]))) \
             and (to_square on between(target, [qrb] attacks target) \
             or after(to_square on between(after(to_square), [qrb] attacks after(to_square)))))",
        overloaded_piece:
            "A piece that guards two attacked pieces recaptures on one square, and the other piece is won."
            "flipcolor(white_to_move and capture and after(move from [qrbnp] to moved and capture \
             and after(capture and (move captures [qrbn] or gives_check) and not move to moved \
             and move captures hanging \
             and to_square on before(before(black attacked_by white attacked_by after(from_square))))))",
        hanging_piece: "A piece that was left undefended is taken for nothing, outside any exchange or run of checks."
            "let quiet = not check and not move captures [QRBNqrbn]; \
             flipcolor(move captures ([qrbn] on hanging) and not check and before(quiet) \
             and not before(before(not quiet)) and not after(move captures [QRBN]))",
        battery: "Two pieces on one line bear on the king, or on a piece beside it that no pawn guards."
            "let targets = [k, black attacked_by k except (black attacked_by p)]; \
             flipcolor(any(x in [QRB] attacks targets attacks [QRB], ray([QRB] attacked_by x, x, targets)))",
        double_check: "A move that checks with two pieces."
            "flipcolor(white_to_move and gives_check and after(count(white attacks k) >= 2))",
        discovered_check: "A move that uncovers a check from another piece."
            "flipcolor(white_to_move and gives_check and not castle \
             and after(any(x in [QRB] attacks k, before(x on white))))",
        windmill: "A piece uncovers check with a capture, returns with check, and uncovers check again."
            "flipcolor(move from [RBN] and capture and white discovered_check next move from k next move from [RBN] \
             and gives_check next move from k next move from [RBN] and white discovered_check)",
        queen_sacrifice: "The queen is offered or left to be taken, is not won back in three moves, and her side wins."
            "let regained = Q or not q or white_to_move and balance > -2; \
             let mates = gives_mate or after(after(gives_mate or after(after(gives_mate)))); \
             flipcolor(white_to_move and result = \"1-0\" and count(Q) = 1 and not check and not promotion \
             and not move captures q and after(move captures Q and after(not move captures q and (mates \
             or before(before(balance >= -3)) \
             and not (regained or after(regained or after(regained or after(regained \
             or after(regained or after(regained))))))))))",
        exchange_sacrifice:
            "With material level, a rook takes a minor piece or is left to one, and is not won back in three moves."
            "let unforced = not check and not move captures [qrbn] and count([QRBN] on en_prise) <= 1 \
             and not ray(b, R, [KQR]) and not (R on en_prise and (move from [KQR] \
             or not empty attacked_by (R on en_prise) except (empty attacked_by [bnp]))); \
             flipcolor(count(R) = count(r) and balance in -1..1 and after(move to moved) \
             and (move from R captures [bn] and not check or move from [bn] captures R and before(unforced)) \
             next capture next count(R) < count(r) and count([BN]) <= count([bn]) + 1 and balance <= 0 \
             and (balance >= -3 or capture) for 6)",
        underpromotion: "A pawn becomes a rook, bishop or knight."
            "flipcolor(move from P promotes [RBN])",
        perpetual_check: "A drawn game ends in checks that repeat the position."
            "let checks = black_to_move and check and before(before(check and before(before(check)))); \
             flipcolor(end and result = \"1/2-1/2\" and repetitions >= 2 and (checks or before(checks)))",
    }
    mates {
        smothered_mate: "A knight mates a king that its own pieces wall in."
            "flipcolor(mate and N attacks k and not [empty, white] attacked_by k)",
        back_rank_mate: "A rook or queen mates along the back rank, and the king's own pieces bar the way out."
            "flipcolor(mate and k on a-h8 and [QR] on a-h8 attacks k and not a-h7 except black attacked_by k)",
        anastasia_mate:
            "A rook or queen mates down the edge file; a knight guards two flights and a defender blocks the third."
            "flipcolor(mate and mirror(k on h2-7 and [QR] on h1-8 attacks k and black on g1-8 attacked_by k \
             and any(x in N, count(g1-8 except black attacked_by k attacked_by x) = 2)))",
        arabian_mate: "A rook mates a cornered king from beside it, and one knight guards both rook and flight."
            "flipcolor(mate and k on [a1, a8, h1, h8] and R attacked_by k attacks k \
             and any(x in N, count(a-h1-8 attacked_by k attacked_by x) = 2))",
        hook_mate:
            "A rook mates from beside the king, guarded by a knight that is beside it too and has a pawn's guard."
            "flipcolor(mate and any(x in R attacked_by k attacks k, N attacks x attacked_by k attacked_by P))",
        dovetail_mate: "A queen mates from a diagonal neighbour of a king whose own pieces block the two flights left."
            "flipcolor(mate and k on b-g2-7 \
             and any(x in [Q on light attacked_by k on light, Q on dark attacked_by k on dark], \
             not a-h1-8 attacked_by k except x attacked_by (white except x) \
             and not black attacked_by k attacked_by x))",
        boden_mate: "Two bishops mate on crossing diagonals."
            "flipcolor(mate and k on b-g7-8 and B attacks k and B on a-d1-8 and B on e-h1-8 \
             and count(B attacks (empty attacked_by k)) = 2 \
             and not empty attacked_by k except (empty attacked_by B))",
        double_bishop_mate: "Two bishops alone mate from the same side of the king."
            "flipcolor(mate and count(B) >= 2 and B attacks k and not [k, a-h1-8 attacked_by k] attacked_by [KQRNP] \
             and mirror(k on a1-8 or k on b1-8 and not B on a1-8 or k on c1-8 and not B on a-b1-8 \
             or k on d1-8 and not B on a-c1-8 or k on e1-8 and not B on a-d1-8 or k on f1-8 and not B on a-e1-8))",
        epaulette_mate: "A queen mates from the front a king that stands between its rooks."
            "flipcolor(mate and k on a-h8 and count(r on a-h8 attacked_by k) = 2 \
             and any(x in Q on a-h6 attacks k, count(a-h7 attacked_by k attacked_by x) = 3))",
    }
    endings {
        lucena: "Rook and pawn against rook, the pawn on the seventh rank and its king in front of it."
            "flipcolor(material KRPvKR and P on b-g7 and K on b-g8 attacks P and not P attacks K \
             and not k attacks P)",
        philidor: "Rook against rook and pawn: the king stands in the pawn's way, and the rook holds the third rank."
            "flipcolor(material KRvKRP and R on a-h3 and k on a-h4-6 and mirror(p on a4-5 and K on a-b1-2 \
             or p on b4-5 and K on a-c1-2 or p on c4-5 and K on b-d1-2 or p on d4-5 and K on c-e1-2))",
        rook_ending: "One rook each, and pawns at most."
            "material KRP*vKRP*",
        queen_ending: "One queen each, and pawns at most."
            "material KQP*vKQP*",
        pawn_ending: "Only kings and pawns."
            "material KP*vKP* and [Pp]",
    }
    play {
        blunder: "A move that costs two pawns or more, in a game that was not lost and is no longer won."
            "flipcolor(white_to_move and loss >= 2 and eval > -4 and after(eval < 4))",
        time_trouble:
            "The side to move has under 10 seconds in bullet, 30 in longer games, or 5 minutes of an hour or more."
            "flipcolor(white_to_move and (clock < 10 and time_initial >= 60 or clock < 30 and time_initial >= 180 \
             or clock < 300 and time_initial >= 3600))",
        missed_mate: "A move played where another would have mated at once."
            "flipcolor(white_to_move and move and not gives_mate and legal gives_mate)",
    }
}
