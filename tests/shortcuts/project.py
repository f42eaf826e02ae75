"""One small project in six languages."""

PROJECT = {
    "shop/__init__.py": "from .cart import Cart, total\n",
    "shop/cart.py": """\
def total(prices, discount=0):
    return sum(prices) - discount


def _round(value):
    return round(value)  # noqa


class Cart:
    def add(
        self,
        price,
    ):
        self.price = price
""",
    "tests/test_cart.py": """\
import pytest


def test_total():
    assert total([1, 2]) == 3
    assert total([5]) == 5


def test_empty():
    assert total([]) == 0


class TestCart:
    def test_negative(self):
        with pytest.raises(ValueError):
            Cart().add(-1)


@pytest.mark.parametrize("n", [1, 2])
def test_each(n):
    assert total([n]) == n
""",
    "lib/cart.js": """\
function total(prices, discount) {
  return prices.length - discount;
}
function helper() {}
class Cart {
  add(price) {
    this.price = price;
  }
}
module.exports = { total, Cart };
module.exports.version = function () {};
""",
    "test/cart.test.js": """\
describe("total", function () {
  it("adds prices", function () {
    assert.equal(total([1, 2]), 3);
    assert.equal(total([5]), 5);
  });
  it("is zero when empty", function () {
    assert.equal(total([]), 0);
  });
});
// end
""",
    "src/cart.ts": """\
export function total(prices: number[], discount: number): number {
  return prices.length - discount;
}
export class Cart {
  add(price: number): void {}
}
""",
    "src/cart.spec.ts": """\
test("adds", () => {
  expect(total([1, 2], 0)).toBe(3);
  expect(total([5], 0)).toBe(5);
});
test("empty", () => {
  expect(total([], 0)).toBe(0);
});
// end
""",
    "cart/cart.go": """\
package cart

type Cart struct{}

func (c *Cart) Add(price int) {}

func Total(prices []int) int {
\treturn 0
}

func helper() {}
""",
    "cart/cart_test.go": """\
package cart

func TestTotal(t *testing.T) {
\tif Total([]int{1, 2}) != 3 {
\t\tt.Errorf("two")
\t}
\tif Total([]int{5}) != 5 {
\t\tt.Errorf("one")
\t}
}

func TestEmpty(t *testing.T) {
\tif Total(nil) != 0 {
\t\tt.Fatal("none")
\t}
}

// end
""",
    "src/lib.rs": """\
mod more_tests;

pub struct Cart;

impl Cart {
    pub fn add(&mut self, price: u32) {}
    pub fn count(&self) {}
}

pub fn total(prices: &[u32]) -> u32 {
    0
}

fn helper() {}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(total(&[1, 2]), 3);
        assert_eq!(total(&[5]), 5);
    }

    #[test]
    fn empty() {
        assert_eq!(total(&[]), 0);
    }
} // end
""",
    "src/main/java/shop/Cart.java": """\
public class Cart {
  public int total(int price) {
    return price;
  }

  private void helper() {}
}
""",
    "src/test/java/shop/CartTest.java": """\
class CartTest {
  @Test
  void adds() {
    assertEquals(3, new Cart().total(3));
    assertEquals(5, new Cart().total(5));
  }

  @Test
  void empty() {
    assertEquals(0, new Cart().total(0));
  }
} // end
""",
    "spec/cart_spec.rb": 'it "adds" do\n  expect(total([1])).to eq(1)\n  expect(total([])).to eq(0)\nend\n',
    "pyproject.toml": '[project]\ndependencies = ["click"]\n\n[tool.pytest.ini_options]\n'
    'addopts = "-q"\ntestpaths = ["tests"]\n\n[tool.ruff]\n',
    "package.json": '{"name": "shop", "scripts": {"test": "mocha test/ && npm run test:e2e", '
    '"test:e2e": "playwright test"}, "dependencies": {"ms": "1.0.0"}}\n',
    "jest.config.js": 'module.exports = {\n  testPathIgnorePatterns: ["/node_modules/"],\n};\n',
    "go.mod": "module shop\n\ngo 1.22\n\nrequire example.invalid/money v1.0.0\n",
    "Cargo.toml": '[package]\nname = "shop"\n\n[lib]\n\n[dependencies]\nserde = "1"\n',
    "pom.xml": "<project><dependency><version>5</version></dependency>\n"
    "<plugin><artifactId>maven-surefire-plugin</artifactId><configuration></configuration></plugin></project>\n",
    "Makefile": "test:\n\tpytest\n\tgo test ./...\n",
    ".github/workflows/ci.yml": "run: make test\n",
    "NOTES.md": "Notes\n",
    "logo.png": "\0picture",
}
