// As accesses.c, for what C++ adds.
#define KEPT extern "C" __attribute__((noinline, used))

namespace shop
{

struct Empty {
};

struct Base {
	long id;
};

template <typename T> struct Handle {
	T *pointer;
	__attribute__((always_inline)) T *operator->() const
	{
		return pointer;
	}
};

class Order : public Empty, public Base
{
      public:
	struct Line {
		long amount, price;
	};
	static long made;
	long total;
	Handle<Line> first;
	__attribute__((noinline)) long sum() const
	{
		return total;
	}
};

} // namespace shop

/* class shop::Order: id, total */
KEPT long inherited(shop::Order &order, volatile long *sink)
{
	*sink = order.id;
	return order.total + order.sum();
}

/* class shop::Order: first.pointer; struct shop::Order::Line: price */
KEPT long handled(shop::Order *order)
{
	return order->first->price;
}

/* struct shop::Order::Line: price; struct shop::Handle<shop::Order::Line>: ?pointer */
KEPT long by_value(shop::Handle<shop::Order::Line> line)
{
	return line->price;
}
