// Every third call throws through two functions.
#include <cstdio>
#include <stdexcept>
#include <string>

namespace shop
{
__attribute__((noipa)) int check(int amount)
{
	if (amount % 3 == 0)
		throw std::runtime_error("refused");
	return amount;
}

struct till {
	__attribute__((noipa)) int pay(int amount)
	{
		std::string receipt(100, 'x');

		return check(amount) + (int)receipt.size();
	}
};
} // namespace shop

int main()
{
	shop::till till;
	int caught = 0;

	for (int i = 0; i < 30; i++) {
		try {
			till.pay(i);
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
}
