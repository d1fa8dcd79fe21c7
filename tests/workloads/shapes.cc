// A C++ program that spends its time in a template, under the standard library's frames.
#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

namespace shapes
{
template <typename Number> struct Sorter {
	__attribute__((noinline)) static Number shuffle_and_sort(long count)
	{
		std::vector<Number> numbers(count);

		std::generate(numbers.begin(), numbers.end(), random);
		std::sort(numbers.begin(), numbers.end());
		return numbers[0];
	}
};
} // namespace shapes

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], nullptr, 10) : 1;
	std::thread other(shapes::Sorter<long>::shuffle_and_sort, count);
	bool negative = shapes::Sorter<double>::shuffle_and_sort(count) < 0;

	other.join();
	return negative;
}
