// Built for its mangled names. It is never run.
namespace shapes {
struct square {
    int area(int side) const;
};

int square::area(int side) const { return side * side; }
}
